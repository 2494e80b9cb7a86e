"""Tables of figures by time, as monitors and spreadsheets export them. These load pandas."""
