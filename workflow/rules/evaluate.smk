rule evaluate:
    """Metrics and curves, with their uncertainties."""
    input:
        upstream=study.inputs("evaluate"),
    output:
        study.outputs("evaluate"),
    log:
        study.log("evaluate"),
    benchmark:
        study.benchmark("evaluate")
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        **study.resources("evaluate"),
    params:
        python=PYTHON,
        call=study.call("evaluate"),
    message:
        "Evaluating {wildcards.key}"
    shell:
        RUN_JOB
