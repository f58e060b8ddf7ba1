# The words by which headers and cells are recognised, in English and Chinese. The data are asked first.
# A phrase matches whole words in any letter case, with or without spaces, hyphens or a plural s: "follow up" finds
# FollowUp_months. A final * stands for any ending. Chinese matches anywhere. Analytes are in analytes.yaml.

# Who is who

patient: [
  patient, pat, pt, subject, subj, case, participant, person, record, usubj, 患者, 病人, 病例, 受试者,
]
# These number patients in some tables, and other things in others.
entry: [study, sample, research, anon*, 研究, 样本]
number: [id, identifier, number, num, "no", nr, code, key, barcode, "#", 编号, 编码, 序号, 号]
identifier: [id, identifier, barcode, 编号]
own number: [pid, sid, 编号]
same patient: [same patient as]
record number: [
  mrn, ssn, nhs, accession, id card, passport, insurance number, insurance no, insurance id, social security, national id, medical record,
  hospital number, hospital no, hospital id, hosp no, admission number, admission no, admission id, inpatient number,
  inpatient no, inpatient id, outpatient number, outpatient no, outpatient id, chart number, chart no, chart id,
  urn, unit number, unit no,
  pathology number, pathology no, pathology id, bed number, bed no, instance uid,
  住院号, 门诊号, 病案号, 病历号, 病理号, 影像号, 检查号, 登记号, 床号, 身份证, 医保号, 卡号, ct号,
]
hospital number: [mrn, medical record, hospital number, hospital no, hosp no, 住院号, 病案号, 病历号]
name: [
  name, surname, forename, firstname, lastname, fullname, patientname, nachname, vorname, initials, signature,
  姓名, 名字, 姓氏, 签名,
]
# With one of these, "name" is that of a thing.
named thing: [
  drug, medication, regimen, diagnosis, disease, procedure, operation, test, hospital, site, centre, center, scanner,
  model, manufacturer, vendor, protocol, kernel, phase, tumor, tumour, histology, stage, grade, group, set,
  event, series, file, folder, label, region, structure, roi, segment, cohort, study, gene,
]
contact: [
  dob, birth date, birthday, date of birth, born, geburtsdatum, geburtstag, address, street, postcode, postal code, zip,
  zipcode, phone, telephone, tel, mobile number, mobile no, fax, email, e mail,
  出生日期, 出生年月, 生日, 电话, 手机, 住址, 地址, 邮箱, 邮编, 联系方式,
]
person: [
  surgeon, doctor, dr, physician, clinician, consultant, attending, operator, radiologist, pathologist, oncologist,
  endoscopist, anaesthetist, anesthetist, anesthesiologist, nurse, assistant, technician, reader, rater, observer,
  annotator, author, investigator, referrer, gp, provider, user, contact, kin, spouse, guardian, by, team,
  医生, 医师, 主刀, 术者, 助手, 护士, 操作者, 检验者, 审核者, 录入, 报告人, 联系人, 家属,
]
title: [dr, prof, professor, mr, mrs, ms, miss, 医生, 医师, 主任, 教授, 先生, 女士]
surname: [
  smith, johnson, williams, jones, miller, davis, wilson, taylor, anderson, thomas, moore, martin, jackson, thompson,
  harris, clark, lewis, robinson, walker, wright, evans, roberts, patel, singh, kumar, khan, garcia, martinez,
  rodriguez, lopez, hernandez, silva, santos, rossi, muller, mueller, müller, schmidt, schneider, fischer, weber, meyer,
  nguyen, kim, lee, park, choi, sato, suzuki, tanaka, wang, li, zhang, liu, chen, yang, huang, zhao, wu, zhou, xu, sun,
  ma, zhu, hu, guo, lin, gao, luo, zheng, liang, xie, song, tang, wong, chan,
]
chinese surname: [
  王, 李, 张, 刘, 陈, 杨, 黄, 赵, 吴, 周, 徐, 孙, 马, 朱, 胡, 郭, 何, 林, 罗, 高, 郑, 梁, 谢, 宋, 唐, 许, 邓, 韩, 冯, 曹, 彭, 曾, 肖,
  田, 董, 潘, 袁, 蔡, 蒋, 余, 于, 杜, 叶, 程, 魏, 苏, 吕, 丁, 任, 卢, 姚, 沈, 钟, 姜, 崔, 谭, 陆, 范, 汪, 廖, 石, 金, 韦, 贾, 夏,
  付, 方, 邹, 熊, 孟, 秦, 邱, 侯, 江, 尹, 薛, 闫, 雷, 龙, 黎, 史, 陶, 贺, 毛, 段, 郝, 顾, 龚, 邵, 万, 钱, 戴, 严, 孔, 武, 莫, 欧,
]
amount: [count, cost, charge, income, load, titre, titer, dose, copies, 计数, 费用]
date: [date, datum, datetime, timestamp, 日期, 入院时间, 出院时间]
remark: [remark, note, comment, bemerkung, bemerkungen, 备注]
# Words of a file's path that tell nothing of anybody.
file: [
  image, imaging, img, imagestr, imagests, mask, label, labelstr, labelsts, labelmap, seg, segmentation, roi, voi, gt,
  gtv, ct, scan, volume, tumor, tumour, lesion, reader, rater, observer, data, dataset, nii, gz, nifti, nrrd, nhdr, mha,
  mhd, hdr, dcm, dicom, rtstruct, series, export, arterial, venous, portal, delayed, plain, pre, post, tmp, home, mnt,
  empty, blank, missing, broken, damaged, bad, old, new, copy, final, first, second, draft, corrected, edited, cropped,
  resampled, manual, auto, raw, original, file, folder, desktop, document, download, input, output,
  图像, 掩膜, 勾画,
]

# When it became known

before surgery: [
  clinical, biopsy, endoscop*, gastroscop*, eus, ct, mri, pet, ultrasound, imaging, radiolog*, suspicious, suspected,
  enlarged, 临床, 活检, 内镜, 胃镜, 影像, 超声,
]
# These outweigh a later word, as in "family history of cancer death".
earlier: [
  pre op*, pre treatment, pre surg*, neo adjuvant, nac, baseline, history, previous, prior, family, presentation,
  cervical os, diabetes, diabetic, fracture, survivin, programmed death, programmed cell death,
  術前, 术前, 新辅助, 基线, 既往, 家族, 病史,
]
after surgery: [
  post op*, post surg*, after surgery, after operation, after resection, after gastrectomy, pod, 术后, 術後,
]
post: [post]
# With one of these, "post" means after something other than the operation.
other post: [contrast, menopaus*, prandial, chemo*, nact, treatment, therapy, bronchodilator, code]
later care: [
  adjuvant, adj chemo*, adj therapy, adj treatment, adj ctx, complication, anastomo*, clavien, readmission, reoperation,
  length of stay, hospital stay, icu stay, los, discharge,
  吻合口, 辅助化疗, 辅助治疗, 辅助放疗, 辅助放化疗, 并发症, 住院天数, 住院日, 出院,
]
death or recurrence: [
  death, dead, died, deceased, alive, living, mortality, surviv*, surv, vital status, recur, recurred, recurrence, relapse*,
  progression, progressed, new tumor event, tumor status, cod, ned, dod, awd, bcr, pfi, dfi, os, dfs, rfs, pfs, dss, css, efs, dmfs, fustat, censor*,
  死亡, 存活, 生存, 复发, 无进展, 预后, 转归, 出院方式,
]
follow up: [follow up, followed up, fu time, fu mo, fu month, fu day, fu year, fu status, last contact, last seen, time to event, 随访]
# A header that holds nothing but these is the time to an outcome, or the outcome at that time.
bare follow up: [time, t2e, event, recurrent, 时间, 结局]
time unit: [day, month, mo, week, yr, year, in, at, 天, 月, 年]
# Beside an outcome of death or recurrence, these too are times to it.
maybe follow up: [ttp, ttr, tte, fu, day, month, week, duration]
event: [event, status, 状态]
# In a study of survival, these name another event or the time to it, unless the time ends where follow-up starts.
endpoint: [
  event, endpoint, time to, day to, month to, year to, futime, last visit, last known, last alive, lost, ltfu, cause of,
  local failure, regional failure, locoregional failure, distant failure, treatment failure, local control, locoregional control,
  mfs, lrfs, lrrfs, drfs, ffs, fft, ttp, ttr, ttf, disease free, disease status, second line, salvage,
  last, latest, time at risk, observation time, observation period, obs time, person year, person month, number of visits,
  since surgery, since operation, exit age, current age, attained age, outcome, cens, cnsr, fstat, expired, exitus, mort,
  autopsy, hospice, palliative chemo*, best response, cancer status, lrr, rfi, pps, rectime, rec time, fu, f u,
  metachronous, second primary, postoperative metasta*, post op metasta*,
  死因, 失访, 末次, 终点, 结局, 无病, 术后转移, 异时性, 姑息化疗,
]
# So do these, as a whole header. Within a longer one they mean something else, as in vital capacity.
lone endpoint: [vital, rec, 进展]
start of follow up: [
  to birth, to surgery, to operation, to diagnosis, to treatment, to peak, weight, before surgery, before operation,
  menstrual, name,
]
birth: [birth*, dob, born, 出生, 生日]
survival: [survival, 生存]
"yes": ["yes"]
# Only those who live long enough have these, so they would seem to prolong life.
later treatment: [
  adjuvant, adj, chemo*, radiotherapy, therapy, treatment, cycle, readmission, reoperation, stay, los, discharge,
  化疗, 放疗, 治疗, 住院, 出院,
]
# The cells of a status, each taken whole. A death from another cause is in no list, as it may or may not be the event.
status dead: [dead, death, died, deceased, expired, dod, dead of disease, died of disease, 死亡, 已死亡, 死, 去世, 已故, 病故]
status recurred: [
  recurred, recurrence, recurrent, relapse, relapsed, progression, progressed, recurred progressed, 复发, 已复发, 进展, 复发转移,
]
status event: [event, failure, failed, uncensored, 事件, 发生]
status censored: [
  alive, living, live, survived, surviving, survivor, survival, still alive, censored, censor, right censored, no event, event free,
  disease free, no recurrence, not recurred, recurrence free, no relapse, no progression, progression free, ned,
  存活, 生存, 健在, 在世, 删失, 截尾, 无复发, 未复发, 无进展, 未进展, 未死亡, 未发生,
]
status lost: [lost, lost to follow up, loss to follow up, lost to fu, lost follow up, ltfu, ltf, 失访]
status reversed: [alive, living, survived, survivor, censor*, cens, cnsr, 存活, 是否生存, 删失, 截尾]
regression: [regression, trg, 退缩]
pathology: [
  patholog*, path, histopatholog*, specimen, resected, retrieved, harvested, examined, dissected, yield,
  resection margin, surgical margin, margin status, r status, residual tumor, residual tumour, trg, regression grade,
  mandard, becker, lnr, lodds, eln, total ln, total node, total lymph node, tumor deposit, tumour deposit,
  癌结节, 病理, 标本, 清扫, 送检, 切缘, 退缩分级,
]
node: [node, nodal, ln, lnm, lymph, n stage, n category, n status, pn, ypn, 淋巴结, n分期]
counted: [positive, pos, metastatic, metastas*, involved, ratio, 阳性, 转移]
spread: [metasta*, mets, opm, peritoneal, stage, staging, tnm, 转移, 分期]
stage: [stage, staging, tnm, ajcc, uicc, substage, t category, n category, m category, 分期]
edition: [edition, version, 版本]
grade: [grade, grading, differentiat*, ecog, asa, performance, 分级, 分化]
# Risk need not rise or fall with the number of a type, or from band to band.
named type: [borrmann, borrman, bormann, siewert, lauren, paris, bismuth, billroth]
# Numbers under such a header name categories. The fillers may stand beside these words.
nominal: [
  type, subtype, histology, histotype, morphology, location, localisation, localization, site, subsite, position, region,
  race, ethnicity, marital, blood group, abo, procedure, approach, regimen, scanner, manufacturer, vendor,
  hospital, centre, center, institution, 分型, 类型, 部位, 位置, 血型, 民族, 术式, 方式, 医院, 中心,
]
nominal filler: [
  tumor, tumour, lesion, cancer, primary, gastric, anatomic, anatomical, histologic, histological, pathologic,
  pathological, molecular, gross, macroscopic, cell, blood, who, surgery, surgical, operation, resection, gastrectomy,
  reconstruction, biopsy, ct, class, classification, category, code, status, study, treating, of, the,
  肿瘤, 病灶, 原发, 病理, 组织学, 大体, 手术,
]
scale: [grade, score, count, number, size, 分级, 评分]
hospital: [hospital, centre, center, institution, study site, 医院, 中心]
type or band: [
  type, subtype, morpholog*, macroscopic, gross, pattern, location, site, region, zone, segment, group, arm, hospital,
  centre, center, age, bmi, weight, band, quartile, tertile, 分型, 类型, 部位, 年龄, 体重,
]
histology: [
  histolog*, type, subtype, grade, grading, differentiation, lauren, signet, srcc, her 2, ki 67,
  类型, 分型, 分级, 分化, 组织学, 印戒,
]
# Usually taken from the operation or its specimen, but not always.
often surgical: [
  histolog*, grade, grading, differentiation, lauren, signet, srcc, invasion, lvi, extranodal, perineural, lymphovascular,
  depth, gastrectomy, resection, surgery, blood loss, op duration, operation time, operative time, intra op*,
  分化, 组织学, 病理, 印戒, 浸润, 侵犯, 癌栓, 术式, 手术, 术中,
]

# Bookkeeping

set: [
  train*, test*, valid*, val, dev, development, derivation, discovery, hold out, held out, internal, external, tuning,
  训练, 测试, 验证, 建模, 内部, 外部,
]
training: [train*, dev, development, derivation, discovery, 训练, 建模]
partition: [split, set, dataset, subset, fold, partition, cohort, group, is, in, cv, data, 集, 组, 队列, 数据]
partition header: [train*, test set, is test, validation, split, set, dataset, subset, fold, partition, cohort, 训练, 数据集, 队列]

# Image features, as other programs name them

feature family: [
  ibsi, glcm, glrlm, glszm, glzlm, gldm, gldzm, ngtdm, ngldm, firstorder, first order, haralick, gabor, wavelet, lbp,
  fractal, morphological, intensity based, intensity histogram, conventional h*, discretized, histo, histogram,
  radiomic feature, deep feature, embedding, resnet, densenet, vgg,
  entropy, skewness, kurtosis, sphericity, asphericity, elongation, flatness, compactness, coarseness, busyness,
  autocorrelation, dissimilarity, gray level, grey level, run length, cluster shade, cluster prominence, mesh volume,
  voxel volume, 灰度, 小波, 峰度, 偏度, 熵,
]
# IBSI's tags, with which MIRP, Z-Rad and SERA begin a feature's name, and one of LIFEx's.
feature tag: [morph, loc, stat, ih, ivh, cm, rlm, szm, dzm, ngt, ngl, conventional]
# These count only in the company of other features.
feature word: [
  mean, median, minimum, maximum, min, max, range, variance, deviation, sd, std, percentile, energy, uniformity,
  contrast, correlation, homogeneity, complexity, strength, emphasis, shape, surface, axis, voxel, intensity,
]
# Numbered columns with these names are no image features, however many they are.
laboratory: [lab, test, assay, analyte, protein, clin, variable, var, item, 检验, 指标]
shape feature: [
  volume, surface, area, sphericity, compactness, compacity, spherical, diameter, axis, elongation, flatness, perimeter,
]

# Text that holds one of these describes a disease or its care, and is nobody's name.

clinical: [
  age, sex, gender, male, female, man, woman, race, ethnic*, asian, white, black, hispanic, caucasian, african, bmi,
  weight, height, obese, smok*, alcohol, drink*, diet, occupation, education, marital, married, single, residence, insurance, rural,
  urban, blood, abo, symptom, pain, bleeding, comorbid*, diabetes, hypertension, menopaus*, ecog, asa, performance,
  hospital, centre, center, clinic, institution, site, region, country, state, city, north*, south*, east*, west*, scanner,
  manufacturer, vendor, siemens, philips, toshiba, canon, ge, kernel, protocol, phase, arterial, venous, portal, contrast,
  location, position, part, side, left, right, upper, middle, lower, proximal, distal, anterior, posterior, lesser,
  greater, curvature, cardia, fundus, body, corpus, antrum, pylor*, angle, angulus, junction, stomach, gastr*, liver,
  lung, colon, rectum, pancrea*, head, neck, tail, bone, brain, breast, ovar*, lobe, whole, entire, total, partial,
  tumor, tumour, cancer, lesion, mass, node, polyp, ulcer*, erosion, atroph*, metaplasia, dysplasia, cell, ring, signet,
  intestinal, diffuse, mixed, tubular, papillary, mucinous, mucos*, submucos*, muscle, muscular*, seros*, subseros*,
  benign, malignant, normal, abnormal, healthy, control, diagnosis, disease, histolog*, patholog*, type, subtype, class*,
  grade, stage, category, status, level, score, group, arm, result, outcome, response, lauren, borrmann, siewert, paris,
  morpholog*, shape, margin, border, surface, texture, pattern, enhance*, density, size, depth, colour, color, echo*,
  round, oval, regular, irregular, smooth, flat, elevated, depressed, solid, cystic, soft, hard, firm, thick, thin,
  small, medium, large, low, high, mild, moderate*, severe, well, poor*, good, early, late, advanced, complete, stable,
  "yes", "no", "true", "false", none, other, unknown, positive, negative, present, absent, never, former, current, not,
  treatment, therapy, chemo*, regimen, drug, medication, surgery, procedure, approach, open, laparoscop*, robot*,
  mutation, mutant, wild, gene, marker, infection, helicobacter, dead, alive,
  性别, 男, 女, 民族, 族, 血型, 吸烟, 饮酒, 职业, 医院, 中心, 部位, 位置, 胃, 贲门, 幽门, 食管, 肠, 肝, 肺, 癌, 瘤, 炎, 溃疡, 型, 期,
  级, 度, 分化, 类, 阳性, 阴性, 是, 否, 有, 无, 方案, 方式, 治疗, 化疗, 手术, 诊断, 症状, 形态, 组, 其他, 正常, 异常,
]

# Values

# Whole cells, in any brackets and with any punctuation.
unknown: [
  N/A, n.a., <NA>, "#N/A", N/D, n.d., "#NULL!",
  NA, NaN, NaT, "null", ND, NK, missing, missing data, missing value, unknown, unk, unkn, unknow, undetermined,
  unspecified, unavailable, unreported, unrecorded, unassessed, untested, unevaluable, unassessable, undocumented,
  not done, not tested, not measured, not available, not recorded, not applicable, not reported, not assessed,
  not evaluated, not evaluable, not assessable, not known, not stated, not specified, not determined, not performed,
  not examined, not checked, not collected, not documented, not provided, not given, not obtained, not asked,
  not answered, not measurable, not allowed to collect, not avail, not yet available, cannot be assessed,
  cannot be determined, cannot be evaluated, unable to assess, data not available, no data, no result, no record,
  no information, no info, no answer, no sample, don't know, do not know, prefer not to say, discrepancy, pending,
  result pending, results pending, awaited, awaiting result, awaiting results, TBD, TBC, to be determined, blank,
  Blank(s), NASK, ASKU, NAVU, asked but unknown, temporarily unavailable,
  insufficient sample, QNS, "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
  未查, 未做, 未测, 未检, 未检测, 未检查, 未测定, 未测量, 未化验, 未送检, 未评估, 未评价, 未记录, 未报告, 未提供, 未提及, 未描述,
  未填, 未填写, 未说明, 未注明, 未知, 未详, 缺失, 缺失值, 缺, 数据缺失, 资料缺失, 不详, 不明, 不清, 不清楚, 不知道, 不适用,
  空, 空白, 空缺, 无数据, 无结果, 无记录, 无资料, 无信息, 无法评估, 无法评价, 无法判断, 暂无, 暂缺, 待查, 待定, 待回报, 结果未回, 未回报,
]
# Among categories these may mean "no", "not invaded", a drug or a hospital.
unknown among numbers: [none, 无, ni, nav, msk, masked]
# Headers of assays whose ceiling may lie far above all other values.
tumour marker: [CEA, AFP, CA19-9, CA72-4, CA242, CA125, CA15-3, PSA]
# Headers of quantities that no patient has none of, so that 0 is a code.
never zero: [
  age, patient, at diagnosis, at surgery, year, yr, BMI, body, height, weight, kg, cm, BSA, albumin, prealbumin,
  total protein, serum, haemoglobin, hemoglobin, Hb, HGB, HCT, PLT, WBC, RBC, MCV, creatinine, urea, Na, K, Cl, Ca,
  glucose, cholesterol, fibrinogen, PT, APTT, INR, SBP, DBP, systolic, diastolic, blood pressure, heart rate, pulse,
  年龄, 身高, 体重, 血红蛋白, 总蛋白, 前白蛋白, 白细胞, 红细胞, 计数, 血糖, 收缩压, 舒张压, 心率,
]

# The names of scans' files, folders and series. A space stands for any separator, or none.
plain phase: [
  plain, unenhanced, non enhanced, non contrast, non con, no contrast, pre contrast, without contrast, native, NC, NCCT,
  NECT, NCP, 平扫期, 平扫, 非增强,
]
arterial phase: [late arterial, arterial, artery, arteriell, art, AP, 动脉晚期, 动脉期, 动脉]
venous phase: [
  portal venous, porto venous, portal vein, portal, venous, vein, ven, PVP, VP, PV,
  门静脉期, 门静脉, 门脉期, 门脉, 静脉期, 静脉,
]
delayed phase: [delayed, delay, equilibrium, DP, 延迟期, 延迟, 延时期, 平衡期]
enhanced phase: [contrast enhanced, post contrast, with contrast, enhanced, CECT, 增强扫描, 增强期, 增强]
# These hold a phase's word and name none. Each may be the start of a longer word.
no phase: [
  delayed gastric emptying, delayed emptying, delayed bleeding, delayed surgery, portal venous invasion, venous invasion,
  portal vein invasion, vein invasion, arterial invasion, artery invasion, portal venous thromb, venous thromb,
  portal vein thromb, portal vein tumor, portal vein tumour, vein thromb, portal hypertens, arterial infusion,
  arterial chemo, arterial embol, gastric artery, hepatic artery, splenic artery, celiac artery, coeliac artery,
  mesenteric artery, gastric vein, splenic vein, mesenteric vein, hospital portal, data portal, patient portal,
  of the art, 门静脉高压, 门脉高压, 门静脉癌栓, 门脉癌栓, 静脉侵犯, 静脉血栓, 动脉侵犯, 动脉灌注, 动脉栓塞, 胃左动脉, 排空延迟,
]
# Percentages that are no share of a whole, and so may pass 100.
percentage of a norm: [
  activity, PTA, PT, prothrombin, quick, antithrombin, AT, ATIII, factor, predicted, pred, FEV*, FVC, DLCO, MVV, ideal,
  change, increase, gain, growth, enhancement, ratio, 活动度, 活性, 预计, 变化,
]
# Names that many patients share, but that are no regions of one patient.
group of patients: [hospital*, site, center, centre, cohort, batch, train*, test*, val, valid*, 医院, 中心, 训练, 测试, 验证]
lesion word: [lesion, tumor, tumour, nodule, node, gtv, met, 病灶, 肿瘤, 结节, 淋巴结]
reader: [reader, rater, observer, radiologist, doctor, annotator, 医生, 医师, 阅片者, 阅片人, 观察者, 勾画者, 标注者]
# A number after one of these counts something other than patients.
numbered thing: [
  v, ver, version, rev, r, se, ser, series, st, study, im, phase, ph, acq, run, lesion, tumor, tumour, gtv, segment,
  br, fc, t, rs, sr, untitled,
]
