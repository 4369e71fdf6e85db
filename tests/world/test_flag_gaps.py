from corpus_tools.formats.logs import read_log_tables


def test_a_flag_log_keeps_where_it_had_no_ticks(aligned, tmp_path):
    blue = {0: 1, 1: 1, 2: 0, 3: 0, 4: "", 5: 0, 6: 0, 20: 1, 21: 1}
    ticks = [f"{time},blue,{flag}\n" for time, flag in blue.items()] + [f"{time},orange,0\n" for time in range(22)]
    (tmp_path / "log.csv").write_text("time,viewer,cube\n" + "".join(ticks))
    tables, _ = read_log_tables("visibility", tmp_path / "log.csv")
    stretches = tables["segments"].query("speaker == 'blue'")[["start", "end"]]
    assert stretches.to_numpy().tolist() == [[0, 3], [5, 6], [20, 21]]
    _, rows, _ = aligned([("blue", time, time + 1, "hm") for time in (0, 2, 4, 10, 30)], **tables)
    assert [row["speaker_sees"] for row in rows] == [["cube"], [], None, None, None]
    assert [row["partner_sees"] for row in rows] == [[], [], [], [], None]
