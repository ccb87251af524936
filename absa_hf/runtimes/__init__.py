"""Encoders as ONNX graphs: exported for other servers, and in int8 for the pipeline."""
