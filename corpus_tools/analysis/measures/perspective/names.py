"""What the frames and the tests are called."""

FRAMES = {"speaker": "the speaker's", "listener": "the listener's", "object": "an object's", "unstated": "unstated"}
"""The labels that depend on a point of view."""

NAMED, DEICTIC = "Viewpoint named, % of framed utterances", "Utterances with a deictic word, %"
CUES = {"turned_apart": "turned over 90° apart minus less", "shared_view": "views half shared or more minus less"}
SETTLING = "Commonest viewpoint, % of framed utterances: second half minus first"
MATCHING = "Chance of two utterances having one frame, %: partners minus strangers"
OUTCOMES = {
    "framed": "Trial outcome: with a frame minus neutral",
    "named": "Trial outcome: viewpoint named minus unstated",
    "shared_view": f"Trial outcome: {CUES['shared_view']}",
}
FEWEST_TO_SETTLE = 8
