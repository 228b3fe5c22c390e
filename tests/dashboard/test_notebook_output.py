import asyncio
import sys

from bokeh.document import Document
from pyviz_comms import Comm

from trendbandits_app.forms.form import Form
from trendbandits_app.session import poster


def test_results_wait_until_a_notebooks_output_is_on_the_screen(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys.modules.get("ipykernel", sys))

    async def cell():
        form = Form()
        document = Document()
        drawn = asyncio.Event()
        form.get_root(document, Comm())
        poster()(drawn.set)
        for _ in range(5):
            await asyncio.sleep(0)
        assert not drawn.is_set()
        form._handle_msg("shown")
        await asyncio.wait_for(drawn.wait(), 5)

    asyncio.run(cell())
