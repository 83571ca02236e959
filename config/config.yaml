# For `snakedeploy`, and for workflows that import this one as a module.
study: demo # a shipped study's name, or a YAML file. Any other key here overrides the study's own.
size: small
