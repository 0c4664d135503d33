apiVersion: v2
name: chart
