"""What every other room builds with: the style, small controls, messages, dialogs and commands."""
