"""The file formats that trainers read: one module each."""

from tokwright.streams.layouts.datatrove import Datatrove
from tokwright.streams.layouts.layout import Layout
from tokwright.streams.layouts.llmc import Llmc
from tokwright.streams.layouts.megatron import Megatron

LAYOUTS = {layout.name: layout for layout in (Layout(), Megatron(), Datatrove(), Llmc())}
