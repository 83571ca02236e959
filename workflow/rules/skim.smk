rule skim:
    """Read one file once, and label its jets."""
    input:
        upstream=study.inputs("skim"),
    output:
        study.outputs("skim"),
    log:
        study.log("skim"),
    benchmark:
        study.benchmark("skim")
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(10, per_input_mb=0.01),
    params:
        python=PYTHON,
        call=study.call("skim"),
    message:
        "Skimming {wildcards.key}"
    shell:
        RUN_JOB
