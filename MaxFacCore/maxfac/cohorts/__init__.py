"""One job on a whole folder of scans."""
