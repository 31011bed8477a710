{{- /* For a single pod, a budget would either protect nothing or block every drain. */}}
{{- if gt (include "hookline.replicas" . | int) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "hookline.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "hookline.selector" . | nindent 6 }}
{{- end }}
