from playwright.sync_api import expect

from trendbandits.scenario.presets import PRESETS


def test_each_kind_of_preset_opens_from_the_menu(app):
    """The rest are opened without a browser, in test_shell.py."""
    page = app.open()
    each = [(group, preset) for group, presets in PRESETS.items() for preset in presets]
    kinds = {(preset.tab, bool(preset.lab.table)): (group, preset) for group, preset in each[::-1]}
    for group, preset in kinds.values():
        page.get_by_role("button", name="Presets").click()
        button = page.get_by_role("button", name=preset.name, exact=True)
        if not button.is_visible():
            page.get_by_text(group, exact=True).and_(page.locator("summary")).click()
        button.click()
        expect(page.get_by_text(preset.note).and_(page.locator("p"))).to_be_visible()
        app.holds(preset)
