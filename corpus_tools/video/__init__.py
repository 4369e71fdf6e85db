"""Screen recordings: the frame at a time, finding pictures, fitting a log to a video, and excerpts."""
