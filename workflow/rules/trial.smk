rule trial:
    """One trial of a model with `tune`."""
    input:
        upstream=study.inputs("trial"),
    output:
        study.outputs("trial"),
    log:
        study.log("trial"),
    benchmark:
        study.benchmark("trial")
    conda:
        "../../envs/jetloom.yaml"
    threads: study.threads("trial")
    resources:
        **study.resources("trial"),
    params:
        python=PYTHON,
        call=study.call("trial"),
    message:
        "Trying {wildcards.key}"
    shell:
        RUN_JOB
