"""From judged gaps to what an audit concludes: its checks, findings, verdict and recommendation."""
