rule cache:
    """Features, cuts, classes, the split and the weights."""
    input:
        upstream=study.inputs("cache"),
    output:
        study.outputs("cache"),
    log:
        study.log("cache"),
    benchmark:
        study.benchmark("cache")
    conda:
        "../../envs/jetloom.yaml"
    threads: study.threads("cache")
    resources:
        **study.resources("cache"),
    params:
        python=PYTHON,
        call=study.call("cache"),
    message:
        "Caching {wildcards.key}"
    shell:
        RUN_JOB
