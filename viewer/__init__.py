"""The Streamlit app. It shows what is stored, and holds no analysis.

The folder is loaded under another name than ``viewer``, so its modules import each other relatively.
"""

from pathlib import Path

FRONTEND = Path(__file__).parent / "frontend"
