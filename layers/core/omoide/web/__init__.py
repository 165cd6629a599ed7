"""Looking things up on the web. The model's tool for it is chat/tools/look_up.py."""
