apiVersion: v2
name: node-pool
description: A MachineSet and the MachineAutoscaler that bounds it
version: 0.1.0
