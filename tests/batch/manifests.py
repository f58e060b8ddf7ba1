QUICK = {"params": "ct-107", "jobs": 1}
MEAN = "original_firstorder_Mean"


def manifest(folder, *rows, header="ID,Image,Mask"):
    path = folder / "manifest.csv"
    path.write_text("\n".join([header, *(rows or ["A,scans/a.nii.gz,scans/mask.nii.gz"])]), encoding="utf-8")
    return path
