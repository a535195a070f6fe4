rule draw_maps:
    """The crack maps, and the drawing that holds them beside the 3D lines."""
    input:
        inspection=f"{WORK}/inspection.pkl",
        sketch=f"{WORK}/sketch.pkl",
    output:
        maps=f"{WORK}/maps.pkl",
        drawing=f"{RESULTS}/defects.dxf",
        mosaics=directory(f"{RESULTS}/maps"),
    log:
        f"{LOGS}/draw_maps.log",
    group:
        group_of("exports")
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(1500, pixel=8),
        runtime=minutes(0.5, 0.1),
    params:
        code=code("draw_maps"),
    script:
        "../scripts/draw_maps.py"


rule write_pdf:
    """The report on paper."""
    input:
        inspection=f"{WORK}/inspection.pkl",
        sketch=f"{WORK}/sketch.pkl",
        maps=f"{WORK}/maps.pkl",
    output:
        report=f"{RESULTS}/report.pdf",
    log:
        f"{LOGS}/write_pdf.log",
    group:
        group_of("exports")
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=memory(1200, photo=2, pixel=10),
        runtime=minutes(0.5, 0.05),
    params:
        code=code("write_pdf"),
    script:
        "../scripts/write_pdf.py"


rule write_workbook:
    """The register for spreadsheets."""
    input:
        inspection=f"{WORK}/inspection.pkl",
    output:
        workbook=f"{RESULTS}/defects.xlsx",
    log:
        f"{LOGS}/write_workbook.log",
    group:
        group_of("exports")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, photo=0.5),
        runtime=minutes(0.1),
    params:
        code=code("write_workbook"),
    script:
        "../scripts/write_workbook.py"


rule write_ifc:
    """The register for building models."""
    input:
        inspection=f"{WORK}/inspection.pkl",
    output:
        model=f"{RESULTS}/defects.ifc",
    log:
        f"{LOGS}/write_ifc.log",
    group:
        group_of("exports")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(700, photo=1),
        runtime=minutes(0.1),
    params:
        code=code("write_ifc"),
    script:
        "../scripts/write_ifc.py"


rule write_geopackage:
    """The register for GIS."""
    input:
        inspection=f"{WORK}/inspection.pkl",
    output:
        package=f"{RESULTS}/defects.gpkg",
    log:
        f"{LOGS}/write_geopackage.log",
    group:
        group_of("exports")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(700, photo=0.5),
        runtime=minutes(0.1),
    params:
        code=code("write_geopackage"),
    script:
        "../scripts/write_geopackage.py"
