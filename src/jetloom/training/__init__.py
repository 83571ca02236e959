"""The loader, the objectives, the loop, and the stored model."""
