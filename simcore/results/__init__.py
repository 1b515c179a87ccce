"""What a run says of each watched number: its statistics, intervals and reports, beside their theory."""
