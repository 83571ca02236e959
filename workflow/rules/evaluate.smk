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
        mem_mb=growing(1500, per_input_mb=0.05),
        runtime=growing(10, per_input_mb=0.005),
    params:
        python=PYTHON,
        call=study.call("evaluate"),
    message:
        "Evaluating {wildcards.key}"
    shell:
        RUN_JOB
