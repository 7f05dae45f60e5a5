"""What a text is made of: its normal form, language, tokens and sentences."""
