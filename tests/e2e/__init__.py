"""End-to-end tests with real clients and a real kube-apiserver."""
