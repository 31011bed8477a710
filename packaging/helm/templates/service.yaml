apiVersion: v1
kind: Service
metadata:
  {{- include "hookline.metadata" . | nindent 2 }}
  annotations:
    {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "hookline.selector" . | nindent 4 }}
  ports:
    - name: web
      port: {{ include "hookline.servicePort" . }}
      targetPort: web
