"""Signals: learned inputs that tell a decoder what was requested, and where it stands.

A signal is a small state machine over the tokens written so far, so the same code serves
generation and teacher forcing. All start at zero, and leave the pretrained model as it was.
"""
