apiVersion: v2
name: web
description: A chart with a fixed UID, for the manual's walk-through
version: 1.0.0
