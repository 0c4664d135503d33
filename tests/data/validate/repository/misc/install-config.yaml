apiVersion: v1
baseDomain: example.com
metadata: {name: shop}
