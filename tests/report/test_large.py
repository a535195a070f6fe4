from browser import opened
from large_report import DEFECTS, write_large_report


def test_two_thousand_defects_stay_under_50_mb_and_work(tmp_path):
    path = write_large_report(tmp_path, photos=60)
    assert path.stat().st_size < 50e6
    with opened(path) as page:
        page.select_option("#filters [name=kind]", "spalling")
        assert page.locator("#filters output").inner_text() == f"{DEFECTS // 4} of {DEFECTS}"
        page.click(f"#defect-{DEFECTS}")
        assert page.locator("#sheet h3").inner_text().startswith(f"Spalling {DEFECTS}")
        page.wait_for_selector("#view[data-ready]")
