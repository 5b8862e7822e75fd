<net name="legacy-v2" version="2" batch="1">
<layers>
<layer id="0" name="x" type="Input" precision="FP32"><output><port id="0"><dim>1</dim><dim>4</dim><dim>9</dim><dim>9</dim></port></output></layer>
<layer id="1" name="conv" type="Convolution" precision="FP32"><input><port id="0"><dim>1</dim><dim>4</dim><dim>9</dim><dim>9</dim></port></input><output><port id="1"><dim>1</dim><dim>4</dim><dim>5</dim><dim>5</dim></port></output><convolution_data kernel-x="3" kernel-y="3" stride-x="2" stride-y="2" pad-x="1" pad-y="1" output="4" group="1"/><weights offset="0" size="576"/></layer>
<layer id="2" name="parts" type="Slice" precision="FP32"><data axis="1"/><input><port id="0"><dim>1</dim><dim>4</dim><dim>5</dim><dim>5</dim></port></input><output><port id="1"><dim>1</dim><dim>1</dim><dim>5</dim><dim>5</dim></port><port id="2"><dim>1</dim><dim>3</dim><dim>5</dim><dim>5</dim></port></output></layer>
<layer id="3" name="crop" type="Crop" precision="FP32"><input><port id="0"><dim>1</dim><dim>3</dim><dim>5</dim><dim>5</dim></port></input><output><port id="1"><dim>1</dim><dim>3</dim><dim>2</dim><dim>2</dim></port></output><crop-data><crop axis="2" offset="1" dim="2"/><crop axis="3" offset="0" dim="2"/></crop-data></layer>
<layer id="4" name="flat" type="Reshape" precision="FP32"><data dim="0,-1" axis="0" num_axes="-1"/><input><port id="0"><dim>1</dim><dim>3</dim><dim>2</dim><dim>2</dim></port></input><output><port id="1"><dim>1</dim><dim>12</dim></port></output></layer>
</layers>
<edges>
<edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
<edge from-layer="1" from-port="1" to-layer="2" to-port="0"/>
<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
</edges>
</net>
