// Streamlit runs this whenever the data change, with no clean-up between. So one player is kept, and patched.

const { Player } = await import(`${location.origin}/frontend/player.js`);

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".player");
  if (root.player?.canShow(data)) {
    root.player.update(data);
  } else {
    root.player?.close();
    root.player = new Player(root, data);
  }
  return () => {
    root.player?.close();
    root.player = null;
  };
}
