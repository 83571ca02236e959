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
    threads: 1
    resources:
        mem_mb=growing(1500, per_input_mb=0.05),
        runtime=growing(10, per_input_mb=0.005),
    params:
        python=PYTHON,
        call=study.call("cache"),
    message:
        "Caching {wildcards.key}"
    shell:
        RUN_JOB
