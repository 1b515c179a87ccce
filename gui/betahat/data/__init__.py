"""The user’s own data: opening, previewing, and using a fit as the truth."""
