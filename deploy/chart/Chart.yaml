apiVersion: v2
name: clusterfit
description: A Kubewarden policy that gives, explains and repairs OpenShift's verdicts on UID ranges, SCCs and owner references
version: 0.3.0
appVersion: 0.3.0
