"""What has changed since an earlier survey."""
