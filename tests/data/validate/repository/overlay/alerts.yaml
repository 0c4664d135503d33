receiver: {{ .Receiver }}
