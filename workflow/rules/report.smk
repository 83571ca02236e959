rule report:
    """The page, and the current results at their fixed paths."""
    input:
        upstream=study.inputs("report"),
        current=study.current(),
    output:
        page=report(f"{study.results}/report.html", caption="../report/page.rst", category="Report"),
        metrics=report(f"{study.results}/metrics.csv", caption="../report/metrics.rst", category="Report"),
        plots=report(
            directory(f"{study.results}/plots"),
            patterns=["{name}.png"],
            caption="../report/plots.rst",
            category="Plots",
        ),
    log:
        study.log("report"),
    benchmark:
        study.benchmark("report")
    localrule: True
    conda:
        "../../envs/jetloom.yaml"
    threads: 1
    resources:
        **study.resources("report"),
    params:
        python=PYTHON,
        call=study.call("report"),
    message:
        "Writing the report"
    shell:
        RUN_JOB
