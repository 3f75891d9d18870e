apiVersion: v1
kind: Namespace
metadata:
  name: loopscope
  labels:
    pod-security.kubernetes.io/enforce: restricted
