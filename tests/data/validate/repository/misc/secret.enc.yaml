apiVersion: v1
kind: Secret
metadata: {name: encrypted}
data: {key: "ENC[AES256_GCM,data:x]"}
sops: {mac: "ENC[AES256_GCM,data:y]"}
