"""Speed and accuracy, measured beside other tools."""
