"""The web app in a real browser. With SCREENSHOTS set to a folder, each view is saved there."""
