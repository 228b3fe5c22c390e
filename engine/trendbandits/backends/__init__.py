"""The CPU and the GPU behind one protocol, and the choice between them."""
