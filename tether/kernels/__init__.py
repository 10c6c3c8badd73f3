"""What models spend their time in, by the fastest route that PyTorch offers. It knows no task."""
