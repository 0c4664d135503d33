"""The benchmark: this server and kube-apiserver, one after the other."""
