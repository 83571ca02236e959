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
    group:
        study.group("skim")
    conda:
        "../../envs/jetloom.yaml"
    threads: study.threads("skim")
    resources:
        **study.resources("skim"),
        in_turn=1,
    params:
        python=PYTHON,
        call=study.call("skim"),
    message:
        "Skimming {wildcards.key}"
    shell:
        RUN_JOB
