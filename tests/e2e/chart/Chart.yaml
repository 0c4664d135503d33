apiVersion: v2
name: widgets
description: What an operator's chart usually has, for the tests of helm.
version: 1.0.0
