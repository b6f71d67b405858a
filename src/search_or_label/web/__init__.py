"""Search services, and the downloader that turns their links into training images."""
