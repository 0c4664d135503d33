"""Manifests of built-in kinds get the same answers from us as from kube-apiserver."""
