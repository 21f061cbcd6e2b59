"""The parts of the ECR Texture module."""
