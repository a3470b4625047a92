{{- /* Leaves only what follows the mark in .Capabilities.APIVersions, for the chart and for each subchart. */ -}}
{{- define "clusterfit.setCapabilities" -}}
  {{- $_ := set .chart "Capabilities" .capabilities -}}
  {{- range .chart.Subcharts -}}
    {{- template "clusterfit.setCapabilities" dict "chart" . "capabilities" $.capabilities -}}
  {{- end -}}
{{- end -}}

{{- $given := .Capabilities -}}
{{- range $position, $api := $given.APIVersions -}}
  {{- if eq $api "MARK" -}}
    {{- /* A copy of KubeVersion would lose its methods. */ -}}
    {{- $version := $given.KubeVersion.Version -}}
    {{- $kube := dict "Version" $version "GitVersion" $version "String" $version "Major" $given.KubeVersion.Major "Minor" $given.KubeVersion.Minor -}}
    {{- $served := slice $given.APIVersions (add1 $position) -}}
    {{- $capabilities := dict "APIVersions" $served "KubeVersion" $kube "HelmVersion" $given.HelmVersion -}}
    {{- template "clusterfit.setCapabilities" dict "chart" $ "capabilities" $capabilities -}}
  {{- end -}}
{{- end -}}
